// Package demo holds the small real cluster that --demo opens: one database,
// shop, which scripts/make-demo builds from shop.sql.
package demo

import (
	"archive/tar"
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/pgsift/pgsift/internal/storage/source"
)

//go:embed shop.tar.zst
var archive []byte

// Open unpacks the cluster into memory.
func Open() (source.Source, error) {
	files, err := Files()
	if err != nil {
		return nil, err
	}
	return source.New(source.InMemory("demo", files))
}

// Files returns a copy of the cluster's files, by name.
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
