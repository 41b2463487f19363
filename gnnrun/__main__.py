from gnnrun.cli import main

main()
