package walg

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/crypto/chacha20"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/compressed"
	"github.com/pgsift/pgsift/internal/storage/repository/pgp"
	"github.com/pgsift/pgsift/internal/storage/tarscan"
)

const (
	sodiumKey, sodiumTransform = "WALG_LIBSODIUM_KEY", "WALG_LIBSODIUM_KEY_TRANSFORM"
	pgpKey, pgpPassphrase      = "WALG_PGP_KEY", "WALG_PGP_KEY_PASSPHRASE"
	// pathSuffix makes the name of the variable that has a key's file.
	pathSuffix = "_PATH"
	// minTextKey is the shortest that WAL-G takes for a key that is not transformed.
	minTextKey = 25
	// startSize holds libsodium's first chunk, and enough of a brotli stream to see into it.
	startSize = 32 << 10

	sodiumHint = "Set " + sodiumKey + " or " + sodiumKey + pathSuffix + ", and " + sodiumTransform + ", as WAL-G has them."
	pgpHint    = "Set " + pgpKey + " or " + pgpKey + pathSuffix + " to the secret key, and " + pgpPassphrase + " if it has one."
)

// kmsVariables each select a way of encrypting that needs a cloud's key service.
var kmsVariables = []string{"WALG_CSE_KMS_ID", "YC_CSE_KMS_KEY_ID", "WALG_ENVELOPE_PGP_KEY", "WALG_ENVELOPE_PGP_KEY_PATH"}

// keys are read when first needed. Each is nil if no variable gives it.
type keys struct {
	variable func(name string) string
	sodium   func() ([]byte, error)
	pgp      func() (*pgp.Key, error)
	// anyUsed says that something has been decrypted.
	anyUsed atomic.Bool
}

func newKeys(variable func(name string) string) *keys {
	k := &keys{variable: variable}
	k.sodium, k.pgp = sync.OnceValues(k.readSodium), sync.OnceValues(k.readPGP)
	return k
}

func badKey(hint, format string, args ...any) error {
	return sqlstate.Errorf(sqlstate.InvalidPassword, format, args...).WithHint("%s", hint)
}

// readFile does not show the path, which may be a key that was put in the wrong variable.
func (k *keys) readFile(name, hint string) ([]byte, error) {
	file := k.variable(name + pathSuffix)
	if file == "" {
		return nil, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, badKey(hint, "could not read the file that %s names: %v", name+pathSuffix, errors.Unwrap(err))
	}
	return data, nil
}

func (k *keys) readSodium() (key []byte, err error) {
	text := k.variable(sodiumKey)
	if text == "" {
		stored, err := k.readFile(sodiumKey, sodiumHint)
		if stored == nil {
			return nil, err
		}
		text = strings.TrimSpace(string(stored))
	}
	transform := cmp.Or(strings.ToLower(strings.TrimSpace(k.variable(sodiumTransform))), "none")
	switch transform {
	case "hex":
		key, err = hex.DecodeString(strings.TrimSpace(text))
	case "base64":
		key, err = base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	case "none":
		if len(text) < minTextKey {
			return nil, badKey(sodiumHint, "the libsodium key is shorter than %d bytes", minTextKey)
		}
		key = make([]byte, chacha20.KeySize)
		copy(key, text)
	default:
		return nil, badKey(sodiumHint, "%s is not hex, base64 or none", sodiumTransform)
	}
	if err != nil || len(key) != chacha20.KeySize {
		return nil, badKey(sodiumHint, "the libsodium key is not %d bytes in %s", chacha20.KeySize, transform)
	}
	return key, nil
}

func (k *keys) readPGP() (key *pgp.Key, err error) {
	// WAL-G lets the variable have its line ends written out.
	exported := []byte(strings.ReplaceAll(k.variable(pgpKey), `\n`, "\n"))
	if len(exported) == 0 {
		exported, err = k.readFile(pgpKey, pgpHint)
		if exported == nil {
			return nil, err
		}
	}
	key, err = pgp.NewKey(exported, k.variable(pgpPassphrase))
	if err != nil {
		return nil, badKey(pgpHint, "WAL-G's OpenPGP key cannot be used: %v", err)
	}
	return key, nil
}

// decrypter goes by an object's first bytes: its name does not show encryption, which may have been turned on or off since.
func (k *keys) decrypter(url string) func(io.Reader) (io.Reader, error) {
	return func(stored io.Reader) (io.Reader, error) {
		buffered := bufio.NewReaderSize(stored, startSize)
		start, err := buffered.Peek(startSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		// This comes first, since libsodium's random header may look like anything.
		key, keyErr := k.sodium()
		switch {
		case key != nil && fitsKey(start, key):
			k.anyUsed.Store(true)
			return newSecretStream(buffered, key)
		case isInClear(url, start):
			return buffered, nil
		case pgp.IsMessage(start):
			k.anyUsed.Store(true)
			return k.decryptPGP(url, buffered)
		case keyErr != nil:
			return nil, keyErr
		case key != nil:
			return nil, badKey(sodiumHint, "the libsodium key is wrong for %q, or that is damaged", url)
		}
		return nil, k.unknownEncryption(url)
	}
}

func (k *keys) decryptPGP(url string, stored io.Reader) (io.Reader, error) {
	key, err := k.pgp()
	if err != nil {
		return nil, err
	}
	if key == nil {
		return nil, badKey(pgpHint, "%q is encrypted with OpenPGP, and no key is given", url)
	}
	plain, err := key.Decrypt(stored)
	if errors.Is(err, pgp.ErrOtherKey) {
		return nil, badKey(pgpHint, "%q cannot be decrypted: %v", url, err)
	}
	return plain, err
}

func (k *keys) unknownEncryption(url string) error {
	for _, name := range kmsVariables {
		if k.variable(name) != "" {
			return sqlstate.Unsupported("decrypting %q with a key from a cloud's KMS (%s)", url, name).WithHint(restoreHint)
		}
	}
	return badKey(sodiumHint+" Keys from a cloud's KMS cannot be used.", "%q is encrypted or damaged, and no libsodium key is given", url)
}

func isInClear(name string, start []byte) bool {
	if path.Ext(name) != ".br" {
		return compressed.Detect(start) != nil || isContents(start)
	}
	// Brotli has no magic number.
	decoded, _ := compressed.Brotli(bytes.NewReader(start))           // It fails only when it is read.
	start, _ = io.ReadAll(io.LimitReader(decoded, tarscan.BlockSize)) // Nonsense gives too little, or nonsense.
	return isContents(start)
}

// isContents reports whether some bytes start a tar file, a segment or a timeline's history.
func isContents(start []byte) bool {
	// A segment starts with XLOG_PAGE_MAGIC, whose high byte changes seldom, and then a few flags.
	isSegment := len(start) > 3 && start[1]&0xF0 == 0xD0 && start[2] < 0x10 && start[3] == 0
	isHistory := bytes.HasPrefix(bytes.TrimLeft(start, "\n0123456789"), []byte("\t")) && bytes.Contains(start, []byte("/")) && !bytes.Contains(start, []byte{0})
	return tarscan.IsHeader(start) || isSegment || isHistory
}
