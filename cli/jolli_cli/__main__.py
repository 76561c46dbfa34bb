from jolli_cli import main

main()
