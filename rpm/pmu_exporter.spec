# Enterprise Linux 8 has no libbpf or libcurl that is new enough.
%if 0%{?rhel} == 8
%bcond_with bpf
%bcond_with top
%else
%bcond_without bpf
%bcond_without top
%endif

# Debian's rpmbuild has none of systemd's macros, and would leave their names in the scriptlets.
%if %{undefined systemd_post}
%global _unitdir /usr/lib/systemd/system
%define systemd_post() [ $1 -ne 1 ] || systemctl preset %{?*} || :
%define systemd_preun() [ $1 -ne 0 ] || systemctl disable --now %{?*} || :
%define systemd_postun_with_restart() systemctl daemon-reload && { [ $1 -eq 0 ] || systemctl try-restart %{?*}; } || :
%endif

# The alerts link to the runbook in this folder.
%global _docdir_fmt pmu-exporter

Name:           pmu_exporter
Version:        2.0.0
Release:        1%{?dist}
Summary:        Prometheus exporter for hardware counters and memory locality
License:        Apache-2.0%{?with_bpf: AND (MIT OR GPL-2.0-only)}
Source0:        %{name}-%{version}.tar.xz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  gcc
BuildRequires:  meson >= 0.56
BuildRequires:  pkgconfig(gnutls) >= 3.6
BuildRequires:  pkgconfig(libcjson) >= 1.7.13
BuildRequires:  libdeflate-devel
BuildRequires:  pkgconfig(libmicrohttpd) >= 0.9.72
BuildRequires:  pkgconfig(libsystemd) >= 239
BuildRequires:  numactl-devel
BuildRequires:  scdoc
BuildRequires:  systemd-rpm-macros
%if %{with bpf}
BuildRequires:  clang
BuildRequires:  pkgconfig(libbpf) >= 1.0
%endif
%if %{with top}
BuildRequires:  pkgconfig(libcurl) >= 7.66
BuildRequires:  pkgconfig(ncursesw)
%endif
Recommends:     libpfm
Suggests:       numactl
%{?systemd_requires}

%description
pmu_exporter programs the performance counters of each CPU, and serves their
counts and what follows from them, such as the share of reads that DRAM or
another socket's DRAM supplies. One configuration serves many CPU models.

%prep
%setup -q

%build
%{?set_build_flags}
meson setup build --buildtype=plain -Db_pie=true \
    --prefix=%{_prefix} --sysconfdir=%{_sysconfdir} --mandir=%{_mandir} \
    -Dsystemd_unit_dir=%{_unitdir} \
    -Dbpf=%{?with_bpf:enabled}%{!?with_bpf:disabled} \
    -Dtop=%{?with_top:enabled}%{!?with_top:disabled}
ninja -C build %{?_smp_mflags}

%install
DESTDIR=%{buildroot} meson install -C build --no-rebuild

# The socket would overrule the config's "listen", so no preset may enable it.
%post
%systemd_post pmu_exporter.service

%preun
%systemd_preun pmu_exporter.socket pmu_exporter.service

%postun
%systemd_postun_with_restart pmu_exporter.service

%files
%license LICENSE
%doc README.md CHANGELOG.md docs
%dir %{_sysconfdir}/pmu_exporter
%dir %{_sysconfdir}/pmu_exporter/config.json.d
%config(noreplace) %{_sysconfdir}/pmu_exporter/config.json
%{_bindir}/pmu_*
%{_unitdir}/pmu_exporter.service
%{_unitdir}/pmu_exporter.socket
%{_datadir}/pmu_exporter
%{_datadir}/bash-completion/completions/pmu_*
%{_mandir}/man?/pmu_*
