package blob

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"io"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// sshLogin is how to reach a host, know it, and be let in.
type sshLogin struct {
	user, address, password string
	// named is the key that the settings name, and usual are the user's default ones.
	named, usual []ssh.Signer
	knownHosts   ssh.HostKeyCallback
}

// newSSHLogin takes [USER@]HOST[:PORT]. The variables are WAL-G's.
func newSSHLogin(authority string, settings SFTPSettings) (l sshLogin, err error) {
	at := strings.LastIndex(authority, "@")
	l.user = cmp.Or(authority[:max(at, 0)], os.Getenv("SSH_USERNAME"))
	if l.user == "" {
		me, err := user.Current()
		if err != nil {
			return l, badSetting(locationHint, "the SFTP URL names no user")
		}
		l.user = me.Username
	}
	l.address = strings.ToLower(authority[at+1:])
	if _, _, err := net.SplitHostPort(l.address); err != nil {
		l.address = net.JoinHostPort(strings.Trim(l.address, "[]"), cmp.Or(os.Getenv("SSH_PORT"), "22"))
	}
	l.password = cmp.Or(settings.Password, os.Getenv("SSH_PASSWORD"))
	if keyFile := cmp.Or(settings.KeyFile, os.Getenv("SSH_PRIVATE_KEY_PATH")); keyFile != "" {
		key, err := readSSHKey(keyFile, settings.KeyPassphrase)
		if err != nil {
			return l, err
		}
		l.named = append(l.named, key)
	}
	for _, name := range inSSHFolder("id_ed25519", "id_ecdsa", "id_rsa") {
		// One that is locked may be in the agent.
		if key, err := readSSHKey(name, settings.KeyPassphrase); err == nil {
			l.usual = append(l.usual, key)
		}
	}
	l.knownHosts, err = readKnownHosts(settings.KnownHosts)
	return l, err
}

func inSSHFolder(names ...string) (paths []string) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	for _, name := range names {
		paths = append(paths, filepath.Join(home, ".ssh", name))
	}
	return paths
}

func readSSHKey(name, passphrase string) (ssh.Signer, error) {
	text, err := readSettingFile(name)
	if err != nil {
		return nil, err
	}
	key, err := ssh.ParsePrivateKey(text)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked && passphrase != "" {
		key, err = ssh.ParsePrivateKeyWithPassphrase(text, []byte(passphrase))
	}
	if err != nil {
		return nil, badSetting("Check the file and its passphrase, or load the key into an agent with ssh-add and name no file.",
			"could not use the SSH key %q: %v", name, err)
	}
	return key, nil
}

func readKnownHosts(files []string) (ssh.HostKeyCallback, error) {
	if len(files) == 0 {
		files = append(inSSHFolder("known_hosts", "known_hosts2"), "/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2")
	}
	files = slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		_, err := os.Stat(name)
		return err != nil
	})
	check, err := knownhosts.New(files...)
	if err != nil {
		return nil, badSetting("Correct or remove that line, or get read access to the file.", "could not read the known SSH hosts: %v", err)
	}
	return check, nil
}

// dial adds to received as bytes come in, for as long as the connection lasts.
func (l sshLogin) dial(ctx context.Context, received *atomic.Int64) (*ssh.Client, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", l.address)
	if err != nil {
		return nil, err
	}
	keys := l.named
	if socket, err := new(net.Dialer).DialContext(ctx, "unix", os.Getenv("SSH_AUTH_SOCK")); err == nil {
		defer closeWhenDone(ctx, socket)
		held, _ := await(ctx, agent.NewClient(socket).Signers) // Other ways in may work.
		keys = slices.Concat(keys, held)
	}
	config := &ssh.ClientConfig{
		User: l.user, Auth: []ssh.AuthMethod{ssh.PublicKeys(slices.Concat(keys, l.usual)...)},
		HostKeyCallback: l.checkHostKey, HostKeyAlgorithms: l.hostKeyAlgorithms(conn.RemoteAddr()),
	}
	if l.password != "" {
		answer := func(_, _ string, questions []string, _ []bool) ([]string, error) {
			return slices.Repeat([]string{l.password}, len(questions)), nil
		}
		config.Auth = append(config.Auth, ssh.Password(l.password), ssh.KeyboardInteractive(answer))
	}
	client, err := await(ctx, func() (*ssh.Client, error) {
		c, channels, requests, err := ssh.NewClientConn(countedConn{conn, received}, l.address, config)
		if err != nil {
			return nil, err
		}
		return ssh.NewClient(c, channels, requests), nil
	})
	if err == nil {
		return client, nil
	}
	_ = conn.Close() // The library may have.
	// The library has no type for these.
	if text := err.Error(); strings.Contains(text, "unable to authenticate") || strings.Contains(text, "authentication failures") {
		return nil, &failure{kind: denied, reason: "the host accepted no key or password of user " + l.user}
	}
	return nil, err
}

// closeWhenDone does not wait. It is for what was only read.
func closeWhenDone(ctx context.Context, c io.Closer) {
	context.AfterFunc(ctx, func() { _ = c.Close() })
}

func (l sshLogin) checkHostKey(host string, address net.Addr, key ssh.PublicKey) error {
	err := l.knownHosts(host, address, key)
	if err == nil {
		return nil
	}
	problem := sqlstate.Errorf(sqlstate.InvalidAuthorizationSpecification, "the host key of %s is not the one in known_hosts", l.address).
		WithDetail("It sent the %s key %s.", key.Type(), ssh.FingerprintSHA256(key)).
		WithHint("Someone may be posing as the host. If its key has really changed, correct known_hosts.")
	if mismatch, ok := errors.AsType[*knownhosts.KeyError](err); ok && len(mismatch.Want) == 0 {
		problem.Message = "the host key of " + l.address + " is not known"
		problem.Hint = "Connect once with ssh or sftp, which adds it to known_hosts after you have checked its fingerprint."
	}
	return problem
}

// hostKeyAlgorithms puts first the kinds of key that are known for the host. It
// has several, and would otherwise show one that looks like a changed key.
func (l sshLogin) hostKeyAlgorithms(address net.Addr) []string {
	// The error for a key that nobody has lists those known.
	nobodys, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	mismatch, _ := errors.AsType[*knownhosts.KeyError](l.knownHosts(l.address, address, nobodys))
	var preferred, plain, certified []string
	for _, algorithm := range ssh.SupportedAlgorithms().HostKeys {
		if strings.Contains(algorithm, "-cert-") {
			certified = append(certified, algorithm)
		} else {
			plain = append(plain, algorithm)
		}
	}
	for _, known := range valueOf(mismatch).Want {
		switch {
		case isAuthority(known):
			preferred = append(preferred, certified...)
		case known.Key.Type() == ssh.KeyAlgoRSA:
			preferred = append(preferred, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		default:
			preferred = append(preferred, known.Key.Type())
		}
	}
	return append(preferred, plain...)
}

func isAuthority(known knownhosts.KnownKey) bool {
	text, _ := os.ReadFile(known.Filename) // It only orders a preference.
	lines := bytes.Split(text, []byte("\n"))
	return known.Line <= len(lines) && bytes.HasPrefix(bytes.TrimSpace(lines[known.Line-1]), []byte("@cert-authority"))
}

type countedConn struct {
	net.Conn
	received *atomic.Int64
}

func (c countedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.received.Add(int64(n))
	return n, err
}
