"""A made-up answer of /api/v1/status, for hosts that a test cannot have, and a server for it."""

import http.server
import json
import threading

GIB = 2**30


def metric(name, values, error=None, kind="gauge", unit=None, scope="Node", **keys):
    """Each value is a node's: a number, a ratio's two rates, or a total's rates by name."""
    def row(number, value):
        rates = {}
        if isinstance(value, dict):
            value, rates = None, value
        elif isinstance(value, tuple):
            value, rates = value[0] / value[1], {"numerator": value[0], "denominator": value[1]}
        return {"label": f"{scope} {number}", "numa_node": number if scope == "Node" else None,
                "value": value, "standard_error": error, "coverage": 0.5 if error else 1,
                "rates": rates}

    return {"name": name, "kind": kind, "unit": unit, "status": "ok", "bound": "exact",
            "core_type": None, "window_seconds": 30,
            "nodes": [row(*it) for it in enumerate(values)], **keys}


def workload(name, verdict="local", reads=1e6, share=0.01, cpus=1, runs_on=0, pages_on=0):
    is_misplaced = verdict not in ("local", "idle")
    return {
        "cgroup": f"/system.slice/{name}.service", "name": name, "kind": "service",
        "cpus": cpus, "dram_reads_per_second": reads, "remote_reads_per_second": reads * share,
        "measured_remote_ratio": share, "expected_remote_ratio": share,
        "estimated_remote_stall_ratio": share / 8, "verdict": verdict,
        "sentence": f"{name} runs on node {runs_on}, and its pages are on node {pages_on}.",
        "remedy": f"Run `migratepages PID {pages_on} {runs_on}`." if is_misplaced else None,
        "metrics": {"remote_dram_read_ratio": share, "instructions_per_cycle": 0.75},
        "nodes": [{"numa_node": node, "cpus": cpus * (node == runs_on),
                   "anon_bytes": 3 * GIB * (node == pages_on), "file_bytes": 0, "hugetlb_bytes": 0}
                  for node in (0, 1)],
    }


def two_nodes():
    """Node 0 reads 78 % of its DRAM remotely, because of the service search."""
    topdown = {"retiring": 0.25, "bad_speculation": 0.05, "frontend_bound": 0.1,
               "backend_bound": 0.6, "memory_bound": 0.45}
    traffic = [{"read": 2e9, "written": 1e9}, {"read": 9e9, "written": 3e9}]
    return {
        "host": "db-17", "age_seconds": 0.2, "paused": False, "sampling": {"rounds": 100},
        "cpu": {"microarchitecture": "icelake-sp", "count": 64},
        "answers": [{"question": "Can I trust it?", "answer": "Partly", "tone": "warn",
                     "detail": "One CPU is left out."}],
        "problems": [{"status": "partial", "cause": "Another program holds the counters of CPU 1.",
                      "remedy": "Stop it, or set exclude_cpus."}],
        "metrics": [
            metric("remote_dram_read_ratio", [(39e6, 50e6), (3e6, 60e6)], 0.02, "ratio", "ratio"),
            metric("instructions_per_cycle", [(1e9, 2e9), (3e9, 2e9)], 0.004, "ratio"),
            *(metric(f"topdown_{name}_ratio", [(share * 8e9, 8e9)] * 2, 0.001, "ratio", "ratio")
              for name, share in topdown.items()),
            metric("memory_bandwidth", traffic, kind="bandwidth", scope="Socket"),
        ],
        "events": [{"name": "page-faults", "status": "ok", "coverage": 1}],
        "node_memory": [{"numa_node": node, "free_bytes": 40 * GIB} for node in (0, 1)],
        "workloads": [
            workload("search", "memory_elsewhere", 40e6, 0.95, cpus=4, pages_on=1),
            workload("api", "local", 60e6, 0.05, cpus=12, runs_on=1, pages_on=1),
            workload("batch", "spans_nodes", 2e6, 0.5, cpus=2),
            workload("cron", "idle", 10, 0, cpus=0),
        ],
        "other": {"cpus": 0.1, "remote_reads_per_second": 100, "contributors": [
            {"cgroup": "/user.slice", "share": 0.9, "cpus": 0.09, "reason": "not_selected"}]},
    }


class StatusServer(http.server.ThreadingHTTPServer):
    """Answers on loopback with .document, or with those bytes, while .may_answer is set."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.paths.append(self.path)
            self.server.may_answer.wait()
            document = self.server.document
            self.send_response(self.server.status)
            self.end_headers()
            self.wfile.write(document if type(document) is bytes else json.dumps(document).encode())

        def log_message(self, *_):
            pass

    def __init__(self, document):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.document, self.status, self.paths = document, 200, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.may_answer = threading.Event()
        self.may_answer.set()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.may_answer.set()
        self.shutdown()
        self.server_close()
