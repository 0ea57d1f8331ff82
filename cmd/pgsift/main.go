// Command pgsift answers SQL from a PostgreSQL data directory, with no server.
package main

import (
	"os"

	"github.com/pgsift/pgsift/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
