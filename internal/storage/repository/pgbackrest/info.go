package pgbackrest

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"encoding/json"
	"io"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
)

const (
	// infoStart is the first line of every info file and manifest.
	infoStart = "[backrest]"
	// repositoryFormat is the only backrest-format that is known.
	repositoryFormat = "5"

	verifyHint = "Check the repository with \"pgbackrest verify\", or choose another backup with " + optionname.Backup + "."
)

// info is an info file or a manifest, by section. Its entries point into the text, and are decoded only when they are asked for.
type info map[string][]entry

// entry is a line of key=JSON.
type entry struct{ key, value []byte }

// parseInfo splits the text into entries, and checks its version and its checksum.
func parseInfo(text []byte) (info, error) {
	parsed := info{}
	sum := newInfoChecksum()
	var section string
	var entries []entry
	var recorded []byte
	for line := range bytes.Lines(text) {
		line = bytes.TrimRight(line, "\r\n")
		if len(line) == 0 {
			continue
		}
		if line[0] == '[' && line[len(line)-1] == ']' {
			parsed[section] = entries
			section = string(line[1 : len(line)-1])
			entries = parsed[section]
			continue
		}
		e, ok := splitEntry(line)
		switch {
		case !ok:
			return nil, sqlstate.Corrupt("a line is not key=value")
		case section == "backrest" && string(e.key) == "backrest-checksum":
			recorded = bytes.Trim(e.value, `"`)
			continue
		case section == "backrest" && string(e.key) == "backrest-format" && isNewerFormat(e.value):
			return nil, sqlstate.Errorf(sqlstate.FeatureNotSupported, "pgBackRest's repository format %s is not supported", e.value).
				WithHint("pgsift reads format %s. Use a newer pgsift, or restore the backup with pgBackRest.", repositoryFormat)
		}
		sum.add(section, e)
		entries = append(entries, e)
	}
	parsed[section] = entries
	if sum.finish() != string(recorded) {
		return nil, sqlstate.Corrupt("it fails its checksum")
	}
	return parsed, nil
}

// isNewerFormat leaves a value that is no number to the checksum.
func isNewerFormat(value []byte) bool {
	return string(value) != repositoryFormat && json.Unmarshal(value, new(uint)) == nil
}

// splitEntry cuts at the first "=" that JSON follows, since a file's name may have one too.
func splitEntry(line []byte) (entry, bool) {
	for at := 0; ; at++ {
		next := bytes.IndexByte(line[at:], '=')
		if next < 0 {
			return entry{}, false
		}
		at += next
		value := line[at+1:]
		if bytes.IndexByte(value, '=') < 0 || json.Valid(value) {
			return entry{line[:at], value}, true
		}
	}
}

// infoChecksum is the SHA-1 of the entries as one JSON object of sections, with no spaces.
type infoChecksum struct {
	sum     func([]byte) []byte
	text    *bufio.Writer
	section string
	started bool
}

func newInfoChecksum() *infoChecksum {
	hash := sha1.New()
	return &infoChecksum{sum: hash.Sum, text: bufio.NewWriterSize(hash, 32<<10)}
}

func (c *infoChecksum) add(section string, e entry) {
	text := c.text.AvailableBuffer()
	switch {
	case !c.started:
		text = append(text, `{"`+section+`":{`...)
	case section != c.section:
		text = append(text, `},"`+section+`":{`...)
	default:
		text = append(text, ',')
	}
	c.section, c.started = section, true
	text = append(text, '"')
	for _, b := range e.key {
		if escape := jsonEscapes[b]; escape != 0 {
			text = append(text, '\\', escape)
		} else {
			text = append(text, b)
		}
	}
	text = append(text, `":`...)
	_, _ = c.text.Write(append(text, e.value...)) // A hash takes all that it is given.
}

// jsonEscapes are the only ones that pgBackRest writes.
var jsonEscapes = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\r': 'r', '\t': 't'}

func (c *infoChecksum) finish() string {
	_, _ = c.text.WriteString("}}")
	_ = c.text.Flush()
	return hex.EncodeToString(c.sum(nil))
}

// decodeSection reads a section as the JSON object that it stands for.
func decodeSection[T any](parsed info, section string, into *T) error {
	object := make(map[string]json.RawMessage, len(parsed[section]))
	for _, e := range parsed[section] {
		object[string(e.key)] = e.value
	}
	text, err := json.Marshal(object)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		// The cause might quote a passphrase.
		return sqlstate.Corrupt("its section [%s] cannot be decoded", section)
	}
	return nil
}

// cipherSection has the passphrase of what a file describes, or "".
type cipherSection struct {
	Pass string `json:"cipher-pass"`
}

// unlock returns the text of an info file or a manifest.
type unlock func(stored []byte) ([]byte, error)

// readInfo decodes an info file or a manifest, or its twin if it is missing or damaged. It is missing only if both are.
func readInfo[T any](ctx context.Context, store blob.Store, object blob.Object, open unlock, decode func(info) (T, error)) (T, error) {
	read := func(object blob.Object) (decoded T, err error) {
		stored, err := blob.ReadAll(ctx, store, object, 0, blob.ToEnd)
		if err != nil {
			return decoded, err
		}
		text, err := open(stored)
		var parsed info
		if err == nil {
			parsed, err = parseInfo(text)
		}
		if err == nil {
			decoded, err = decode(parsed)
		}
		return decoded, inObject(store, object, err)
	}
	decoded, err := read(object)
	if !blob.IsMissing(err) && !sqlstate.Is(err, sqlstate.DataCorrupted) && !sqlstate.Is(err, sqlstate.InvalidPassword) {
		return decoded, err
	}
	object.Key += copySuffix
	decoded, twinErr := read(object)
	if twinErr == nil || blob.IsMissing(err) && !blob.IsMissing(twinErr) {
		return decoded, twinErr
	}
	return decoded, err
}

// withPassphrase is for a passphrase that another file gave, and so is right. "" is for no encryption.
func withPassphrase(passphrase string) unlock {
	return func(stored []byte) ([]byte, error) {
		if passphrase == "" {
			return stored, nil
		}
		return io.ReadAll(framing{passphrase: passphrase}.open(bytes.NewReader(stored)))
	}
}

// inObject says where a decoder found damage. Other errors pass through.
func inObject(store blob.Store, object blob.Object, err error) error {
	if !sqlstate.Is(err, sqlstate.DataCorrupted) || sqlstate.From(err).Hint != "" {
		return err
	}
	return sqlstate.Corrupt("damaged file %q: %v", store.URL(object.Key), err).WithHint(verifyHint)
}
