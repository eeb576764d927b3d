from wheelhouse.cli.handing_on import HandedOn

verify = HandedOn("verify")
