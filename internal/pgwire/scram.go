package pgwire

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	plainMechanism = "SCRAM-SHA-256"
	boundMechanism = "SCRAM-SHA-256-PLUS"
	iterations     = 4096
)

// verifier checks the one password, which holds for every user name.
type verifier struct {
	server     *scram.Server
	mechanisms []string
	// binding ties a login to the server's certificate, if there is one that can be hashed.
	binding scram.ChannelBinding
}

func newVerifier(password string, certificate *tls.Certificate) (*verifier, error) {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil {
		// Clients use a password that cannot be normalised as it is.
		if client, err = scram.SHA256.NewClientUnprepped("", password, ""); err != nil {
			return nil, err
		}
	}
	stored, err := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: rand.Text(), Iters: iterations})
	if err != nil {
		return nil, err
	}
	v := &verifier{mechanisms: []string{plainMechanism}}
	if certificate != nil && certificate.Leaf != nil {
		asClientSees := &tls.ConnectionState{PeerCertificates: []*x509.Certificate{certificate.Leaf}}
		if v.binding, err = scram.NewTLSServerEndpointBinding(asClientSees); err == nil {
			v.mechanisms = []string{boundMechanism, plainMechanism}
		}
	}
	v.server, err = scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return stored, nil })
	return v, err
}

func (c *session) authenticate(user string) error {
	v := c.server.verifier
	if v == nil {
		return nil
	}
	first, err := ask[*pgproto3.SASLInitialResponse](c, &pgproto3.AuthenticationSASL{AuthMechanisms: v.mechanisms}, pgproto3.AuthTypeSASL)
	if err != nil {
		return err
	}
	var conversation *scram.ServerConversation
	switch {
	case first.AuthMechanism == plainMechanism:
		conversation = v.server.NewConversationWithChannelBinding(v.binding)
	case first.AuthMechanism == boundMechanism && v.binding.IsSupported():
		conversation = v.server.NewConversationWithChannelBindingRequired(v.binding)
	default:
		return violation("client selected an invalid SASL authentication mechanism")
	}
	challenge, err := conversation.Step(string(first.Data))
	if err != nil {
		return violation("malformed SCRAM message").WithDetail("%v", err)
	}
	last, err := ask[*pgproto3.SASLResponse](c, &pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}, pgproto3.AuthTypeSASLContinue)
	if err != nil {
		return err
	}
	signature, err := conversation.Step(string(last.Data))
	if err != nil || !conversation.Valid() {
		return sqlstate.Errorf(sqlstate.InvalidPassword, "password authentication failed for user %q", user).
			WithHint("The password is the one that \"pgsift serve\" showed or had in PGSIFT_PASSWORD, not the cluster's.")
	}
	c.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	return nil
}

// ask sends a step of the authentication, and returns the client's answer.
func ask[Answer pgproto3.FrontendMessage](c *session, question pgproto3.BackendMessage, step uint32) (answer Answer, err error) {
	c.send(question)
	c.flush()
	if err := c.backend.SetAuthType(step); err != nil {
		return answer, err
	}
	message, err := c.receive()
	if err != nil {
		return answer, err
	}
	answer, expected := message.(Answer)
	if !expected {
		return answer, violation("expected a SASL response")
	}
	return answer, nil
}
