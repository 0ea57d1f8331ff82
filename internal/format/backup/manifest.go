package backup

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Layout: common/parse_manifest.h.

// Manifest is a backup_manifest. That is JSON with a file to a line, and may list millions,
// so a line is decoded only when its file is asked for.
type Manifest struct {
	// Start is where the backup's WAL starts, or 0 if the manifest does not say.
	Start uint64
	lines map[string]string
	paths []string
}

// ManifestEntry is what a file must be.
type ManifestEntry struct {
	Size int64
	// NewHash is nil if the backup was taken with --manifest-checksums=NONE. Checksum is in the form of its Sum.
	NewHash  func() hash.Hash
	Checksum []byte
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

var manifestHashes = map[string]func() hash.Hash{
	"CRC32C": func() hash.Hash { return crc32.New(castagnoli) },
	"SHA224": sha256.New224,
	"SHA256": sha256.New,
	"SHA384": sha512.New384,
	"SHA512": sha512.New,
}

// valueOf returns the string that a line gives for a key. It is not for one with escapes.
func valueOf(line, key string) string {
	_, rest, _ := strings.Cut(line, `"`+key+`": "`)
	value, _, _ := strings.Cut(rest, `"`)
	return value
}

// pathOf returns the path of a line's file, or "". --manifest-force-encode has them all in hexadecimal.
func pathOf(line string) string {
	if path := valueOf(line, "Path"); path != "" && isUnescaped(path) {
		return path
	}
	path, err := hex.DecodeString(valueOf(line, "Encoded-Path"))
	if err != nil {
		return ""
	}
	return string(path)
}

// DecodeManifest checks a manifest against the SHA-256 in its last line, and indexes it.
// A file whose name needs escapes is left out: a server gives none of its own such a name.
func DecodeManifest(text []byte) (*Manifest, error) {
	lastLine := bytes.LastIndexByte(bytes.TrimRight(text, "\n"), '\n') + 1
	digest := sha256.Sum256(text[:lastLine])
	if !strings.EqualFold(valueOf(string(text[lastLine:]), "Manifest-Checksum"), hex.EncodeToString(digest[:])) {
		return nil, sqlstate.Corrupt("it is cut short, or its own checksum is wrong")
	}
	const usualLine = 128
	m := &Manifest{lines: make(map[string]string, lastLine/usualLine)}
	for line := range strings.Lines(string(text[:lastLine])) {
		if path := pathOf(line); path != "" {
			m.lines[path] = line
			m.paths = append(m.paths, path)
			continue
		}
		// There is a range for each timeline.
		start, isRange := parseLSN(valueOf(line, "Start-LSN"))
		if isRange && (m.Start == 0 || start < m.Start) {
			m.Start = start
		}
	}
	return m, nil
}

// ManifestEnd returns where a backup's WAL ends, by the last bytes of its manifest, or 0 if they do not say.
func ManifestEnd(tail string) (end uint64) {
	for line := range strings.Lines(tail) {
		position, _ := parseLSN(valueOf(line, "End-LSN"))
		end = max(end, position)
	}
	return end
}

// ManifestSystemID returns the system identifier in the first bytes of a manifest. Before PostgreSQL 17 it is 0.
func ManifestSystemID(head string) uint64 {
	_, rest, _ := strings.Cut(head, `"System-Identifier": `)
	digits, _, _ := strings.Cut(rest, ",")
	id, _ := strconv.ParseUint(digits, 10, 64)
	return id
}

// Paths returns those of its files, in the order in which the server sent them.
func (m *Manifest) Paths() []string { return m.paths }

// CouldName reports whether a file would be among Paths if the manifest had it.
func (*Manifest) CouldName(path string) bool { return isUnescaped(path) }

func isUnescaped(path string) bool {
	return !strings.ContainsFunc(path, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' })
}

// Entry returns that of a file, by its path in the data directory, or nil if it has none.
func (m *Manifest) Entry(path string) (*ManifestEntry, error) {
	line, found := m.lines[path]
	if !found {
		return nil, nil
	}
	_, rest, _ := strings.Cut(line, `"Size": `)
	digits, _, _ := strings.Cut(rest, ",")
	size, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return nil, sqlstate.Corrupt("the entry of %q has no valid size", path)
	}
	algorithm := strings.ToUpper(valueOf(line, "Checksum-Algorithm"))
	checksum, err := hex.DecodeString(valueOf(line, "Checksum"))
	entry := &ManifestEntry{Size: size, NewHash: manifestHashes[algorithm], Checksum: checksum}
	if err != nil || entry.NewHash == nil && len(checksum) > 0 {
		return nil, sqlstate.Corrupt("the entry of %q has an invalid checksum, or one of an unknown kind", path)
	}
	if algorithm == "CRC32C" {
		// The server writes it in its own byte order.
		slices.Reverse(entry.Checksum)
	}
	return entry, nil
}
