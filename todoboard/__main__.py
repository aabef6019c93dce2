from todoboard.cli import main

main()
