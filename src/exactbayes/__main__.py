from exactbayes.cli.main import main

main()
