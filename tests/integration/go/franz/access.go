package main

import (
	"crypto/tls"
	"crypto/x509"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

type pems struct{ CA, Cert, Key string }

type login struct{ Mechanism, User, Password string }

func (p pems) option() kgo.Opt {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM([]byte(p.CA))
	if p.Cert != "" {
		config.Certificates = []tls.Certificate{must(tls.X509KeyPair([]byte(p.Cert), []byte(p.Key)))}
	}
	return kgo.DialTLSConfig(config)
}

func (l login) option() kgo.Opt {
	salted := scram.Auth{User: l.User, Pass: l.Password}
	return kgo.SASL(map[string]sasl.Mechanism{
		"PLAIN":         plain.Auth{User: l.User, Pass: l.Password}.AsMechanism(),
		"SCRAM-SHA-256": salted.AsSha256Mechanism(),
		"SCRAM-SHA-512": salted.AsSha512Mechanism(),
	}[l.Mechanism])
}
