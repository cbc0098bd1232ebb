"""Draws the error against the load's period, with gnuplot."""

from bench.accuracy import lab
from harness.process import run

SCRIPT = """
set terminal svg size 860,480 dynamic font "sans-serif,13" background "white"
set title "Error of a count over 60 s: eight offcore events, load swinging tenfold" font ",15"
set logscale xy
set xrange [14:9000]
set yrange [0.1:300]
set xlabel "Period of the load"
set ylabel "Error"
set xtics ("16 ms" 16, "50 ms" 50, "100 ms" 100, "200 ms" 200, "400 ms" 400, "1 s" 1000, \
    "2 s" 2000, "4 s" 4000, "8 s" 8000) nomirror
set ytics (0.1, 0.3, 1, 3, 10, 30, 100) format "%g %%" nomirror
set border 3 linecolor "#555555"
set grid linetype 1 linecolor "#e8e8e8"
set key top right Left reverse samplen 2
set arrow from graph 0, first 3 to graph 1, first 3 nohead dashtype 2 linecolor "#555555"
set label "3 %" at 8500, 3.6 right textcolor "#555555"
floored(error) = error > 0.001 ? 100 * error : 0.1
plot \
    $kernel using 1:(floored($2)) with lines linecolor "#e69f00" \
        title "Kernel, simulated: 99th percentile", \
    $lab_kernel using 1:(floored($2)) with points pointtype 9 linecolor "#b35900" \
        title "Kernel, lab: worst", \
    $daemon using 1:(floored($2)) with lines linewidth 2.5 linecolor "#0072b2" \
        title "Exporter without correction, simulated: 99th percentile", \
    $lab_daemon using 1:(floored($2)) with points pointtype 7 pointsize 0.7 linecolor "#003c5f" \
        title "Exporter, lab: worst"
"""


def block(name, points):
    return f"${name} << END\n" + "".join(f"{x} {y}\n" for x, y in points) + "END\n"


def draw(sweep, runs, path):
    blocks = [
        block(rival, ((row.period_ms, row.p99) for row in sweep[rival]))
        for rival in ("kernel", "daemon")
    ]
    for rotation in "kernel", "daemon":
        worst = (max(lab.sizes(lab.select(runs, rotation, period))) for period in lab.PERIODS_MS)
        blocks.append(block(f"lab_{rotation}", zip(lab.PERIODS_MS, worst)))
    path.write_text(run("gnuplot", input="".join(blocks) + SCRIPT).stdout)
