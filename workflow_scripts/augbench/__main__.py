from augbench.cli import main

main()
