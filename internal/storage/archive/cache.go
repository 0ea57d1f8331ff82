package archive

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/pgsift/pgsift/internal/storage/cache"
)

// sampleBytes from each end of a tar file go into its identity. They hold the backup's label and the stream's checksum.
const sampleBytes = 64 << 10

// tarCache is the cache's entry for one compressed tar file. It has
// the listing, and a file for each unpacked member, named by its offset.
type tarCache struct {
	*cache.Entry
}

func openCache(tar *os.File, options cache.Options) (*tarCache, error) {
	home, err := cache.Open(options)
	if err != nil {
		return nil, err
	}
	identity, err := identify(tar)
	if err != nil {
		return nil, err
	}
	path, err := filepath.Abs(tar.Name())
	if err != nil {
		return nil, err
	}
	entry, err := home.Lease(identity, path)
	if err != nil {
		return nil, err
	}
	return &tarCache{entry}, nil
}

// identify tells a tar file from any other, and from what it was before it changed.
func identify(tar *os.File) (string, error) {
	info, err := tar.Stat()
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	fmt.Fprintln(digest, info.Size(), info.ModTime().UnixNano())
	for _, from := range []int64{0, max(info.Size()-sampleBytes, 0)} {
		if _, err := io.Copy(digest, io.NewSectionReader(tar, from, sampleBytes)); err != nil {
			return "", err
		}
	}
	return string(digest.Sum(nil)), nil
}

func (c *tarCache) fileOf(m member) cache.File { return c.File(m.cachedName(), m.Size) }

// readListing returns nil if there is none that can be used.
func (c *tarCache) readListing() (members []member) {
	encoded, isSound := c.ReadFile(cache.ListingName)
	if !isSound || gob.NewDecoder(bytes.NewReader(encoded)).Decode(&members) != nil {
		return nil
	}
	return members
}

func (c *tarCache) writeListing(members []member) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(members); err != nil {
		return err
	}
	return c.File(cache.ListingName, int64(encoded.Len())).Write(encoded.Bytes())
}

func (c *tarCache) close() error { return c.Close() }
