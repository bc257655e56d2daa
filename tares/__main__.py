from tares.cli.main import run

run()
