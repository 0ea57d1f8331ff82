package image

import (
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/repository/barman"
	"github.com/pgsift/pgsift/internal/storage/repository/basebackup"
	"github.com/pgsift/pgsift/internal/storage/repository/pgbackrest"
)

// formats are tried in order. Those of the tools come first, since they may hold PostgreSQL's own.
var formats = []repository.Format{
	pgbackrest.Format,
	barman.Format,
	basebackup.Format,
}

// configurations are tried in order.
var configurations = []repository.Configuration{
	pgbackrest.Configuration,
	barman.Configuration,
}
