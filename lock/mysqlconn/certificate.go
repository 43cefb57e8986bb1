package mysqlconn

import (
	"crypto/tls"
	"crypto/x509"
	"errors"

	"github.com/go-sql-driver/mysql"
)

// runHandshakeIfTrusted is [Primary.runHandshake], except that after a certificate error it first checks that the
// certificate has become valid. MySQL counts each aborted TLS handshake towards max_connect_errors.
func (p *Primary) runHandshakeIfTrusted(target *host, config *mysql.Config) (connection, handshakeOutcome, error) {
	if target.hasInvalidCertificate.Load() {
		if outcome, err := p.checkCertificate(target); err != nil {
			return connection{}, outcome, err
		}
		target.hasInvalidCertificate.Store(false)
	}
	conn, outcome, err := p.runHandshake(config)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		target.hasInvalidCertificate.Store(true)
	}
	return conn, outcome, err
}

// checkCertificate verifies the certificate of target without aborting the handshake. It completes a login with
// an empty user name and password, because a failed login does not count towards max_connect_errors.
func (p *Primary) checkCertificate(target *host) (handshakeOutcome, error) {
	config := mysql.NewConfig()
	config.Net = target.config.Net
	config.Addr = target.config.Addr
	config.TLS = target.config.TLS.Clone()
	config.TLS.InsecureSkipVerify = true
	config.TLS.ClientSessionCache = nil
	var chain []*x509.Certificate
	config.TLS.VerifyConnection = func(state tls.ConnectionState) error {
		chain = state.PeerCertificates
		return nil
	}
	conn, outcome, err := p.runHandshake(config)
	if err == nil {
		_ = conn.Close()
	}
	if len(chain) == 0 {
		return outcome, err
	}
	return outcome, verifyChain(chain, config.TLS)
}

// verifyChain checks a server's certificate chain against the ServerName and RootCAs of config.
func verifyChain(chain []*x509.Certificate, config *tls.Config) error {
	options := x509.VerifyOptions{DNSName: config.ServerName, Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}
