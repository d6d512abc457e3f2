from gpurig.cli import main

main(prog_name="gpurig")
