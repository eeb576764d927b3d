from wheelhouse.cli.main import main

main()
