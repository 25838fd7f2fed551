from edge_cll.cli import main

main(prog_name="edge-cll")
