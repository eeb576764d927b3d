from wheelhouse.cli.handing_on import HandedOn

install = HandedOn("install")
