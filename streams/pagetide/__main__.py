from pagetide.cli.main import main

main(prog_name="pagetide")
