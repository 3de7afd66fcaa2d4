from epic_bench.cli import main

main(prog_name="epic-bench")
