from augbench.cli.app import main

main()
