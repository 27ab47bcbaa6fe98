from ugldstudy.cli import main

main()
