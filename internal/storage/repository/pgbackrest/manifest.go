package pgbackrest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"sort"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	// blockSizeUnit is what a file's "bi" counts.
	blockSizeUnit = 8192
	// defaultChecksumSize and maxChecksumSize are for a file's "bic".
	defaultChecksumSize = 6
	maxChecksumSize     = 16

	// These are far above what pgBackRest writes, and keep sums and products from overflowing.
	maxSize      = 1 << 48
	maxBlockSize = 1 << 30
)

// manifest is backup.manifest. It may list a million files, so each is decoded only when it is opened.
type manifest struct {
	backup struct {
		walRange
		Label      string `json:"backup-label"`
		References string `json:"backup-reference"`
		BundleRaw  bool   `json:"backup-bundle-raw"`
	}
	compression compression
	cipher      cipherSection
	// targets has each tablespace as pg_tblspc/OID.
	targets map[string]struct{ Path string }
	// references is what a block map's references index.
	references []string
	// files and folders are in the order of their names.
	files, folders []entry
}

// fileEntry is a value of [target:file].
type fileEntry struct {
	Size     int64  `json:"size"`
	Checksum string `json:"checksum"`
	// Reference is the backup that holds StoredSize bytes for it, at BundleOffset of Bundle unless that is 0.
	Reference    string `json:"reference"`
	StoredSize   int64  `json:"repo-size"`
	Bundle       int64  `json:"bni"`
	BundleOffset int64  `json:"bno"`
	// MapSize is 0 for a file that is stored whole.
	MapSize      int64 `json:"bim"`
	BlockUnits   int64 `json:"bi"`
	ChecksumSize int   `json:"bic"`
}

func (e fileEntry) blockSize() int64 { return e.BlockUnits * blockSizeUnit }

func decodeManifest(parsed info) (*manifest, error) {
	m := &manifest{files: sorted(parsed["target:file"]), folders: sorted(parsed["target:path"])}
	var options struct {
		Compress bool   `json:"option-compress"`
		Type     string `json:"option-compress-type"`
	}
	err := cmp.Or(
		decodeSection(parsed, "backup", &m.backup),
		decodeSection(parsed, "backup:option", &options),
		decodeSection(parsed, "backup:target", &m.targets),
		decodeSection(parsed, "cipher", &m.cipher))
	if err != nil {
		return nil, err
	}
	// Old releases had only gz, and did not name it.
	if options.Compress {
		options.Type = cmp.Or(options.Type, "gz")
	}
	m.compression, err = parseCompression(options.Type)
	m.references = strings.Split(m.backup.References, ",")
	return m, err
}

// sorted takes one pass over what is in order already, as pgBackRest writes it.
func sorted(entries []entry) []entry {
	slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.key, b.key) })
	return entries
}

// from returns the entries whose keys do not sort before a name.
func from(entries []entry, name string) []entry {
	return entries[sort.Search(len(entries), func(i int) bool { return string(entries[i].key) >= name }):]
}

func find(entries []entry, name string) (value []byte, ok bool) {
	entries = from(entries, name)
	if len(entries) == 0 || string(entries[0].key) != name {
		return nil, false
	}
	return entries[0].value, true
}

// list returns the names of the files directly in a folder.
func (m *manifest) list(folder string) (names []string) {
	prefix := folder + "/"
	for rest := from(m.files, prefix); len(rest) > 0; {
		name, inside := bytes.CutPrefix(rest[0].key, []byte(prefix))
		if !inside {
			break
		}
		first, _, nested := bytes.Cut(name, []byte("/"))
		if nested {
			rest = from(rest, prefix+string(first)+string('/'+1))
			continue
		}
		names = append(names, string(name))
		rest = rest[1:]
	}
	return names
}

// decodeFile fills in what the value leaves out.
func (m *manifest) decodeFile(value []byte) (fileEntry, error) {
	e := fileEntry{Size: -1, StoredSize: -1, Reference: m.backup.Label, ChecksumSize: defaultChecksumSize}
	err := json.Unmarshal(value, &e)
	if e.StoredSize == -1 {
		e.StoredSize = e.Size
	}
	numbers := []int64{e.Size, e.StoredSize, e.Bundle, e.BundleOffset, e.MapSize, e.BlockUnits}
	switch {
	case err != nil, slices.Min(numbers) < 0, slices.Max(numbers) > maxSize, !isLabel(e.Reference):
		return e, sqlstate.Corrupt("its entry cannot be decoded")
	case e.Size > 0 && e.Checksum == "":
		return e, sqlstate.Corrupt("it was listed, but never copied")
	case e.MapSize == 0:
		return e, nil
	case e.MapSize > e.StoredSize, e.BlockUnits == 0, e.blockSize() > maxBlockSize, e.ChecksumSize < 1, e.ChecksumSize > maxChecksumSize:
		return e, sqlstate.Corrupt("its entry has impossible sizes")
	}
	return e, nil
}
