from tares.cli.main import main

main()
