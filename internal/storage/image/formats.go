package image

import (
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/repository/barman"
	"github.com/pgsift/pgsift/internal/storage/repository/basebackup"
	"github.com/pgsift/pgsift/internal/storage/repository/pgbackrest"
	"github.com/pgsift/pgsift/internal/storage/repository/walg"
)

// formats are tried in order. Those of the tools come first, since they may hold PostgreSQL's own.
var formats = []repository.Format{
	pgbackrest.Format,
	walg.Format,
	barman.Format,
	basebackup.Format,
}

// configurations are tried in order.
var configurations = []repository.Configuration{
	pgbackrest.Configuration,
	walg.Configuration,
	barman.Configuration,
}
