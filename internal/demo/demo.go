// Package demo holds the small real cluster that --demo opens: a backup of one database,
// shop, and the WAL since, with an accident in it. scripts/make-demo builds them from shop.sql.
package demo

import (
	"archive/tar"
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/source"
)

//go:embed shop.tar.zst
var archive []byte

// walFolder is where the archive has the WAL.
const walFolder = "archive/"

// Open returns the cluster at the end of its WAL.
func Open() (source.Source, error) {
	place, err := OpenPlace(image.Options{})
	if err != nil {
		return nil, err
	}
	return place.Only(moment.Moment{})
}

// OpenPlace unpacks the backup and the WAL into memory.
func OpenPlace(options image.Options) (*image.Place, error) {
	files, err := Files()
	if err != nil {
		return nil, err
	}
	segments := map[string][]byte{}
	for name, data := range files {
		if segment, isWAL := strings.CutPrefix(name, walFolder); isWAL {
			segments[segment] = data
		}
	}
	return image.InMemory(source.InMemory("demo", files), source.InMemory("demo/"+walFolder, segments), options)
}

// Files returns a copy of the backup's files, by name. They are those of a cleanly stopped cluster.
func Files() (map[string][]byte, error) {
	files, err := unpack()
	if err != nil {
		return nil, fmt.Errorf("could not unpack the demo cluster: %w", err)
	}
	// An empty file says that every setting is the default, where a missing one would leave the time zone unknown.
	files["postgresql.conf"] = nil
	return files, nil
}

func unpack() (map[string][]byte, error) {
	decoder, err := zstd.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	files := map[string][]byte{}
	for entries := tar.NewReader(decoder); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		files[header.Name] = make([]byte, header.Size)
		if _, err := io.ReadFull(entries, files[header.Name]); err != nil {
			return nil, err
		}
	}
}
