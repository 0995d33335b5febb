from thinkroom.cli import main

main()
