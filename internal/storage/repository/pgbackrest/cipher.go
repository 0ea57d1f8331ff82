package pgbackrest

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// An encrypted object is as "openssl enc -aes-256-cbc -md sha1" writes it: the magic, a salt, and padded blocks.
const (
	cipherMagic = "Salted__"
	saltSize    = 8
	keySize     = 32

	// maxRepository is the highest N of the options repoN-*.
	maxRepository = 256
)

// deriveKey is OpenSSL's EVP_BytesToKey with SHA-1 and one round.
func deriveKey(passphrase string, salt []byte) (key cipher.Block, iv []byte, err error) {
	var material, last []byte
	for len(material) < keySize+aes.BlockSize {
		digest := sha1.Sum(slices.Concat(last, []byte(passphrase), salt))
		last = digest[:]
		material = append(material, last...)
	}
	key, err = aes.NewCipher(material[:keySize])
	return key, material[keySize:][:aes.BlockSize], err
}

// headerSize returns how many bytes precede the first encrypted block.
func (f framing) headerSize() int {
	if f.raw {
		return saltSize
	}
	return len(cipherMagic) + saltSize
}

// readKey reads the header.
func (f framing) readKey(stored io.Reader) (key cipher.Block, iv []byte, err error) {
	header := make([]byte, f.headerSize())
	if _, err := io.ReadFull(stored, header); err != nil {
		return nil, nil, damage(err)
	}
	if !f.raw && !bytes.HasPrefix(header, []byte(cipherMagic)) {
		return nil, nil, sqlstate.Corrupt("it does not start as an encrypted file does")
	}
	return deriveKey(f.passphrase, header[len(header)-saltSize:])
}

// decrypter holds back the last block that it has read, until it knows whether that has the padding.
type decrypter struct {
	stored io.Reader
	mode   cipher.BlockMode
	buffer []byte
	// ready and held are in buffer. Only ready is decrypted.
	ready, held []byte
	err         error
}

func (f framing) decrypt(stored io.Reader) (io.Reader, error) {
	key, iv, err := f.readKey(stored)
	if err != nil {
		return nil, err
	}
	return &decrypter{stored: stored, mode: cipher.NewCBCDecrypter(key, iv), buffer: make([]byte, 32<<10)}, nil
}

func (d *decrypter) Read(p []byte) (int, error) {
	for len(d.ready) == 0 {
		if d.err != nil {
			return 0, d.err
		}
		d.err = d.fill()
	}
	n := copy(p, d.ready)
	d.ready = d.ready[n:]
	return n, nil
}

func (d *decrypter) fill() error {
	kept := copy(d.buffer, d.held)
	n, err := io.ReadFull(d.stored, d.buffer[kept:])
	data := d.buffer[:kept+n]
	if err == nil {
		d.ready, d.held = data[:len(data)-aes.BlockSize], data[len(data)-aes.BlockSize:]
		d.mode.CryptBlocks(d.ready, d.ready)
		return nil
	}
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	if len(data) == 0 || len(data)%aes.BlockSize != 0 {
		return sqlstate.Corrupt("it is cut short")
	}
	d.mode.CryptBlocks(data, data)
	padding := int(data[len(data)-1])
	if padding == 0 || padding > aes.BlockSize {
		return sqlstate.Corrupt("its end cannot be decrypted")
	}
	d.ready = data[:len(data)-padding]
	return io.EOF
}

// withUsersPassphrase opens an info file if it is encrypted. A place does not say which
// of the user's repositories it is, so the passphrase of each is tried.
func withUsersPassphrase(where string, variable func(string) string) unlock {
	const hint = "Set PGBACKREST_REPO1_CIPHER_PASS to its repo-cipher-pass, or name pgBackRest's configuration file with " + optionname.RepoConfig + "."
	return func(stored []byte) ([]byte, error) {
		if !bytes.HasPrefix(stored, []byte(cipherMagic)) {
			return stored, nil
		}
		problem := "no passphrase is set"
		for number := range maxRepository + 1 {
			passphrase := variable(passphraseVariable(number))
			if passphrase == "" {
				continue
			}
			problem = "the passphrase is wrong"
			opens, err := opensInfo(passphrase, stored)
			if err != nil {
				return nil, err
			}
			if opens {
				return withPassphrase(passphrase)(stored)
			}
		}
		return nil, sqlstate.Errorf(sqlstate.InvalidPassword, "%q is encrypted, and %s", where, problem).WithHint(hint)
	}
}

// passphraseVariable takes 0 for the name from before there could be several repositories.
func passphraseVariable(number int) string {
	if number == 0 {
		return "PGBACKREST_REPO_CIPHER_PASS"
	}
	return fmt.Sprintf("PGBACKREST_REPO%d_CIPHER_PASS", number)
}

// opensInfo goes by the first block, since the padding passes for one wrong passphrase in 16, and fails for a damaged file too.
func opensInfo(passphrase string, stored []byte) (bool, error) {
	reader := bytes.NewReader(stored)
	key, iv, err := framing{passphrase: passphrase}.readKey(reader)
	if err != nil {
		return false, err
	}
	first := make([]byte, aes.BlockSize)
	if _, err := io.ReadFull(reader, first); err != nil {
		return false, damage(err)
	}
	cipher.NewCBCDecrypter(key, iv).CryptBlocks(first, first)
	return bytes.HasPrefix(first, []byte(infoStart)), nil
}
