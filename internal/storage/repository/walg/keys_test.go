package walg

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"io"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/andybalholm/brotli"
	"github.com/ulikunitz/xz/lzma"

	"github.com/pgsift/pgsift/internal/storage/compressed"
)

// WAL-G 3.0.9 made this segment, with brotli and this key, which protects nothing.
const (
	sodiumSegment = "000000010000000000000003.br"
	sodiumHex     = "f16d05ec6b29248d2c61adb1e9263f78e4f7bace1b955014a2d17872cfe4064d"
)

func packWith(data []byte, start func(io.Writer) (io.WriteCloser, error)) []byte {
	var packed bytes.Buffer
	w := must(start(&packed))
	must(w.Write(data))
	must(0, w.Close())
	return packed.Bytes()
}

func packBrotli(data []byte) []byte {
	return packWith(data, func(w io.Writer) (io.WriteCloser, error) { return brotli.NewWriterLevel(w, 1), nil })
}

func (s *scene) readWAL(name string, stored []byte) ([]byte, error) {
	s.write(path.Join(walFolder, name), stored)
	archive := must(s.open().Archive(s.t.Context(), full))
	body, err := archive.Read(s.t.Context(), must(s.place("").Store.Stat(s.t.Context(), path.Join(s.dir, walFolder, name)[1:])))
	if err != nil {
		return nil, err
	}
	defer func() { must(0, body.Close()) }()
	return io.ReadAll(body)
}

func TestLibsodium(t *testing.T) {
	s, stored, key := newChain(t), must(os.ReadFile("testdata/"+sodiumSegment)), must(hex.DecodeString(sodiumHex))
	s.write("key", []byte(base64.StdEncoding.EncodeToString(key)+"\r\n"))
	for _, s.variables = range []map[string]string{
		{sodiumKey: string(key) + "is cut"},
		{sodiumKey + pathSuffix: s.dir + "/key", sodiumTransform: "base64"},
		{sodiumKey: sodiumHex, sodiumTransform: "hex"},
	} {
		size, err := io.Copy(io.Discard, must(compressed.Brotli(bytes.NewReader(must(s.readWAL(sodiumSegment, stored))))))
		if size != 16<<20 || err != nil {
			t.Errorf("the segment has %d bytes (%v)", size, err)
		}
	}
	// What was written before encryption was turned on is still read.
	s.expect(full, "base/5/2", pages("abc"))
	history := packBrotli([]byte("1\t0/3000000\tno recovery target specified\n"))
	if !bytes.Equal(must(s.readWAL("00000002.history.br", history)), history) {
		t.Error("a history in the clear has changed")
	}

	_, err := s.readWAL(sodiumSegment, stored[:streamHeaderSize+chunkSize])
	expectError(t, err, "unexpected EOF")
	_, err = s.readWAL(sodiumSegment, stored[:len(stored)-1])
	expectError(t, err, "libsodium's check")
	for words, variables := range map[string]map[string]string{
		"key is wrong":     {sodiumKey: sodiumHex},
		"shorter than":     {sodiumKey: sodiumHex[:20]},
		"not 32 bytes":     {sodiumKey: sodiumHex + "z", sodiumTransform: "hex"},
		"not hex, base64":  {sodiumKey: sodiumHex, sodiumTransform: sodiumHex},
		"could not read":   {sodiumKey + pathSuffix: sodiumHex},
		"no libsodium key": nil,
		"KMS":              {"WALG_CSE_KMS_ID": "some"},
	} {
		s.variables = variables
		_, err := s.readWAL(sodiumSegment, stored)
		expectError(t, err, words)
		if err != nil && strings.Contains(err.Error(), sodiumHex[:20]) {
			t.Errorf("the key is in %q", err)
		}
	}
}

func newPGPKey(passphrase string) (entity *openpgp.Entity, secret string) {
	entity = must(openpgp.NewEntity("test", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA}))
	must(0, entity.EncryptPrivateKeys([]byte(passphrase), nil))
	var exported bytes.Buffer
	must(0, entity.SerializePrivateWithoutSigning(&exported, nil))
	return entity, string(packWith(exported.Bytes(), func(w io.Writer) (io.WriteCloser, error) { return armor.Encode(w, openpgp.PrivateKeyType, nil) }))
}

func TestOpenPGP(t *testing.T) {
	entity, secret := newPGPKey("sesame")
	_, other := newPGPKey("sesame")
	encrypt := func(data []byte) []byte {
		return packWith(data, func(w io.Writer) (io.WriteCloser, error) {
			return openpgp.Encrypt(w, []*openpgp.Entity{entity}, nil, nil, nil)
		})
	}
	s, text := newScene(t), []byte("line ends\r\nstay\n")
	s.variables = map[string]string{pgpKey: strings.ReplaceAll(secret, "\n", `\n`), pgpPassphrase: "sesame"}
	s.pack = encrypt
	s.backup(full, "", members{"/text": text})
	s.expect(full, "text", text)

	damaged := encrypt(members{"/text": text}.tar())
	damaged[len(damaged)-100] ^= 1
	s.write(path.Join(backupsFolder, full, partsFolder, "part_001.tar"), damaged)
	s.expectError(full, "text", "cannot be read as a tar file")

	s.suffix = ".lzma"
	s.pack = func(data []byte) []byte {
		return encrypt(packWith(data, func(w io.Writer) (io.WriteCloser, error) { return lzma.NewWriter(w) }))
	}
	s.backup(first, "", members{"/text": text})
	s.write("key", []byte(secret))
	s.variables = map[string]string{pgpKey + pathSuffix: s.dir + "/key", pgpPassphrase: "sesame"}
	s.expect(first, "text", text)
	for words, variables := range map[string]map[string]string{
		"no key is given":       nil,
		"needs a passphrase":    {pgpKey: secret},
		"passphrase is wrong":   {pgpKey: secret, pgpPassphrase: "barley"},
		"another OpenPGP key":   {pgpKey: other, pgpPassphrase: "sesame"},
		"no OpenPGP secret key": {pgpKey: "sesame"},
	} {
		s.variables = variables
		s.expectError(first, "text", words)
	}
}
