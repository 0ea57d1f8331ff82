package overlay

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// folders is what the WAL does to the databases' folders, apart from their relations.
type folders struct {
	changed        map[walrecord.Folder]folder
	newTablespaces map[uint32]bool
}

// folder is a database's in one tablespace.
type folder struct {
	// origin is the folder whose stored files it starts from, if stored is set.
	origin walrecord.Folder
	stored bool
	// relationMap is nil unless the WAL wrote one.
	relationMap []byte
}

func newFolders() folders {
	return folders{changed: map[walrecord.Folder]folder{}, newTablespaces: map[uint32]bool{}}
}

func (s *folders) at(at walrecord.Folder) folder {
	if f, found := s.changed[at]; found {
		return f
	}
	return folder{origin: at, stored: !s.newTablespaces[at.Tablespace]}
}

func (s *folders) apply(r *walrecord.Record) error {
	switch r.Kind {
	case walrecord.DatabaseCopy:
		created, template, err := r.DatabaseCreation()
		s.changed[created] = s.at(template)
		return err
	case walrecord.DatabaseDrop:
		database, tablespaces, err := r.DatabaseRemoval()
		for _, tablespace := range tablespaces {
			s.changed[walrecord.Folder{Database: database, Tablespace: tablespace}] = folder{}
		}
		return err
	}
	at, contents, err := r.RelationMap()
	changed := s.at(at)
	changed.relationMap = bytes.Clone(contents)
	s.changed[at] = changed
	return err
}
