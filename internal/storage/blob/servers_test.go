package blob

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"encoding/pem"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
)

// TestMain keeps every client from the user's own accounts, and from metadata services.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		for _, prefix := range []string{"AWS_", "AZURE_", "GOOGLE_", "STORAGE_EMULATOR_", "SSH_"} {
			if strings.HasPrefix(name, prefix) {
				_ = os.Unsetenv(name)
			}
		}
	}
	_ = os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	_ = os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	_ = os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	os.Exit(m.Run())
}

// place is a folder as a server offers it.
type place struct {
	location string
	settings Settings
}

// httpServers are those that the proxy can stand in front of.
var httpServers = map[string]func(t *testing.T, folder string) place{"s3": serveS3, "gcs": serveGCS, "azure": serveAzure}

func s3Place(endpoint string) place {
	return place{"s3://" + pgtest.S3Bucket, Settings{Endpoint: endpoint, S3: S3Settings{AccessKey: pgtest.S3AccessKey, SecretKey: pgtest.S3SecretKey}}}
}

func serveS3(t *testing.T, folder string) place {
	return s3Place(pgtest.ServeS3(t, folder, "--dir-cache-time=0"))
}

const sshUser, sshPassword = "backup", "test-password"

// serveSFTP lets in the password and the given keys. The host has keys of several kinds, of which one is known.
func serveSFTP(t *testing.T, folder string, authorized ...ssh.PublicKey) place {
	home := t.TempDir()
	hostKey := writeSSHKey(t, filepath.Join(home, "host"), "")
	lines := ssh.MarshalAuthorizedKey(hostKey.PublicKey()) // rclone wants at least one.
	for _, key := range authorized {
		lines = append(lines, ssh.MarshalAuthorizedKey(key)...)
	}
	flags := []string{
		"--dir-cache-time=0", "--authorized-keys", write(t, home, "authorized", lines), "--user", sshUser, "--pass", sshPassword,
		"--key", filepath.Join(home, "host"), "--key", writeECDSAKey(t),
	}
	return sftpPlace(t, pgtest.ServeRclone(t, "sftp", folder, flags...), hostKey.PublicKey())
}

func sftpPlace(t *testing.T, address string, hostKey ssh.PublicKey) place {
	known := write(t, t.TempDir(), "known_hosts", []byte(knownhosts.Line([]string{address}, hostKey)+"\n"))
	return place{"sftp://" + sshUser + "@" + address, Settings{SFTP: SFTPSettings{Password: sshPassword, KnownHosts: []string{known}}}}
}

// serveRawSFTP offers the whole file system, with its links, as OpenSSH does. wrap may spoil each connection.
func serveRawSFTP(t *testing.T, folder string, wrap func(net.Conn) net.Conn) place {
	hostKey := writeSSHKey(t, filepath.Join(t.TempDir(), "host"), "")
	password := "test-" + t.TempDir()
	config := &ssh.ServerConfig{PasswordCallback: func(_ ssh.ConnMetadata, given []byte) (*ssh.Permissions, error) {
		if string(given) != password {
			return nil, os.ErrPermission
		}
		return nil, nil
	}}
	config.AddHostKey(hostKey)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	closeWhenDone(t.Context(), listener)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			closeWhenDone(t.Context(), conn)
			go speakSFTP(wrap(conn), config)
		}
	}()
	p := sftpPlace(t, listener.Addr().String(), hostKey.PublicKey())
	p.location += folder
	p.settings.SFTP.Password = password
	return p
}

func speakSFTP(conn net.Conn, config *ssh.ServerConfig) {
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offer := range channels {
		channel, requests, err := offer.Accept()
		if err != nil {
			return
		}
		if subsystem := <-requests; subsystem != nil {
			_ = subsystem.Reply(true, nil)
		}
		if server, err := sftp.NewServer(channel, sftp.ReadOnly()); err == nil {
			_ = server.Serve()
		}
	}
}

func writeSSHKey(t *testing.T, name, passphrase string) ssh.Signer {
	_, key, err := ed25519.GenerateKey(nil)
	must(t, err)
	block, err := ssh.MarshalPrivateKey(key, "")
	if passphrase != "" {
		block, err = ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase))
	}
	must(t, err)
	write(t, "/", name, pem.EncodeToMemory(block))
	signer, err := ssh.NewSignerFromKey(key)
	must(t, err)
	return signer
}

// writeECDSAKey makes one of a kind that the library prefers to Ed25519.
func writeECDSAKey(t *testing.T) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), nil)
	must(t, err)
	block, err := ssh.MarshalPrivateKey(key, "")
	must(t, err)
	return write(t, t.TempDir(), "ecdsa", pem.EncodeToMemory(block))
}

// open returns a store, and what its keys start with.
func (p place) open(t *testing.T) (store Store, prefix string) {
	t.Helper()
	store, key, err := Open(t.Context(), p.location, p.settings)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store, strings.TrimPrefix(key+"/", "/")
}

// read opens the store and reads one object, and returns the first error.
func (p place) read(t *testing.T, name string) ([]byte, error) {
	store, key, err := Open(t.Context(), p.location+"/"+name, p.settings)
	if err != nil {
		return nil, err
	}
	defer func() { must(t, store.Close()) }()
	return ReadAll(t.Context(), store, Object{Key: key}, 0, ToEnd)
}

func write(t *testing.T, folder, name string, data []byte) string {
	t.Helper()
	name = filepath.Join(folder, name)
	must(t, os.MkdirAll(filepath.Dir(name), 0o700))
	must(t, os.WriteFile(name, data, 0o600))
	return name
}

func randomBytes(seed byte, n int) []byte {
	data := make([]byte, n)
	_, _ = io.ReadFull(rand.NewChaCha8([32]byte{seed}), data)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError also checks that there is a next step, and no secret.
func wantError(t *testing.T, err error, code sqlstate.Code, text string) {
	t.Helper()
	if !sqlstate.Is(err, code) || !strings.Contains(err.Error(), text) || sqlstate.From(err).Hint == "" {
		t.Errorf("got %#v, want %s with %q and a hint", err, code, text)
		return
	}
	e := sqlstate.From(err)
	for _, secret := range []string{pgtest.S3SecretKey, sshPassword, gcsToken, azureKey, azureSignature, "hunter2"} {
		if strings.Contains(e.Message+e.Detail+e.Hint, secret) {
			t.Errorf("%#v shows %q", e, secret)
		}
	}
}
