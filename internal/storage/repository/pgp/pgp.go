// Package pgp decrypts the binary OpenPGP messages that backup tools encrypt to a public key.
package pgp

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

// The errors of NewKey and Decrypt that a user can mend. None quotes a key.
var (
	ErrNoKey           = errors.New("it has no OpenPGP secret key")
	ErrNoPassphrase    = errors.New("it needs a passphrase")
	ErrWrongPassphrase = errors.New("its passphrase is wrong")
	ErrOtherKey        = errors.New("it is encrypted to another OpenPGP key")
)

// Key is some secret keys, unlocked. It is safe for many goroutines.
type Key struct{ ring openpgp.EntityList }

// NewKey reads what "gpg --export-secret-keys" writes, with or without --armor.
func NewKey(exported []byte, passphrase string) (*Key, error) {
	read := openpgp.ReadKeyRing
	if bytes.Contains(exported, []byte("-----BEGIN PGP")) {
		read = openpgp.ReadArmoredKeyRing
	}
	ring, err := read(bytes.NewReader(exported))
	if err != nil {
		return nil, ErrNoKey
	}
	err = ErrNoKey
	key := &Key{}
	for _, entity := range ring {
		switch {
		case entity.PrivateKey == nil:
		case entity.DecryptPrivateKeys([]byte(passphrase)) == nil:
			key.ring = append(key.ring, entity)
		case passphrase == "":
			err = ErrNoPassphrase
		default:
			err = ErrWrongPassphrase
		}
	}
	if len(key.ring) == 0 {
		return nil, err
	}
	return key, nil
}

// IsMessage reports whether a file's first bytes are a session key that is encrypted to a public key.
func IsMessage(start []byte) bool {
	first, err := packet.Read(bytes.NewReader(start))
	_, isSessionKey := first.(*packet.EncryptedKey)
	return err == nil && isSessionKey
}

// Decrypt returns a message's bytes as they are, even if it calls them text. Their check comes with the last.
func (k *Key) Decrypt(message io.Reader) (io.Reader, error) {
	details, err := openpgp.ReadMessage(message, k.ring, nil, nil)
	if errors.Is(err, pgperrors.ErrKeyIncorrect) {
		return nil, ErrOtherKey
	}
	if err != nil {
		return nil, fmt.Errorf("it cannot be decrypted: %w", err)
	}
	return &body{plain: details.UnverifiedBody}, nil
}

// body repeats its first error, since the library reports a failed check only once.
type body struct {
	plain io.Reader
	err   error
}

func (b *body) Read(into []byte) (n int, _ error) {
	if b.err == nil {
		n, b.err = b.plain.Read(into)
	}
	return n, b.err
}
