// Joins a TUN device to a CONNECT-IP session, with the defaults of connect-ip-go and quic-go. It runs only inside the
// guests of `tunnelsim measure`, and so checks no certificate.
package main

import (
	"context"
	"crypto/tls"
	"errors"
	"flag"
	"log"
	"net/http"
	"net/netip"
	"os"
	"time"

	connectip "github.com/quic-go/connect-ip-go"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/yosida95/uritemplate/v3"
	"golang.org/x/sys/unix"
)

var (
	role              = flag.String("role", "", "client or server")
	server            = flag.String("server", "", "the server's address and port")
	device            = flag.String("device", "", "a TUN device that exists")
	key               = flag.String("key", "", "a file with the server's key and certificate")
	mtu               = flag.Int("mtu", 0, "the most that the device's MTU may become")
	initialPacketSize = flag.Int("initial-packet-size", 0, "QUIC's, in bytes")
	discovers         = flag.Bool("discovers", true, "whether QUIC searches for the path's MTU")
)

// That of quic-go's HTTP/3 client. Without one, a tunnel would close after 30 s of silence.
const keepAlivePeriod = 10 * time.Second

type connectionKey struct{}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	flag.Parse()
	template := uritemplate.MustNew("https://" + *server + "/")
	config := &quic.Config{
		EnableDatagrams:         true,
		InitialPacketSize:       uint16(*initialPacketSize),
		DisablePathMTUDiscovery: !*discovers,
		KeepAlivePeriod:         keepAlivePeriod,
	}
	if *role == "server" {
		serve(template, config)
	} else {
		dial(template, config)
	}
}

func serve(template *uritemplate.Template, config *quic.Config) {
	proxy := http3.Server{
		Addr:            *server,
		TLSConfig:       &tls.Config{Certificates: []tls.Certificate{must(tls.LoadX509KeyPair(*key, *key))}},
		QUICConfig:      config,
		EnableDatagrams: true,
		ConnContext: func(ctx context.Context, connection *quic.Conn) context.Context {
			return context.WithValue(ctx, connectionKey{}, connection)
		},
		Handler: http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
			session := must(new(connectip.Proxy).Proxy(answer, must(connectip.ParseProxyRequest(request, template))))
			forward(session, request.Context().Value(connectionKey{}).(*quic.Conn))
		}),
	}
	check(proxy.ListenAndServe())
}

func dial(template *uritemplate.Template, config *quic.Config) {
	security := &tls.Config{InsecureSkipVerify: true, NextProtos: []string{http3.NextProtoH3}}
	connection := must(quic.DialAddr(context.Background(), *server, security, config))
	client := must(new(connectip.Transport).NewClientConn(connection))
	session, _, err := client.Dial(must(connectip.NewRequest(context.Background(), template)))
	check(err)
	forward(session, connection)
}

// Opening the device tells the guest that this end is up.
func forward(session *connectip.Conn, connection *quic.Conn) {
	check(session.AdvertiseRoute([]connectip.IPRoute{
		{StartIP: netip.IPv4Unspecified(), EndIP: netip.MustParseAddr("255.255.255.255")},
		{StartIP: netip.IPv6Unspecified(), EndIP: netip.MustParseAddr("ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff")},
	}))
	must(session.Routes(context.Background()))
	tun := openDevice()
	go followPathMTU(connection)
	go func() {
		for packet := make([]byte, 1<<16); ; {
			must(tun.Write(packet[:must(session.ReadPacket(packet))]))
		}
	}()
	for packet := make([]byte, 1<<16); ; {
		if tooBig := must(session.WritePacket(packet[:must(tun.Read(packet))])); tooBig != nil {
			must(tun.Write(tooBig))
		}
	}
}

func openDevice() *os.File {
	descriptor := must(unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_NONBLOCK, 0))
	request := must(unix.NewIfreq(*device))
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	check(unix.IoctlIfreq(descriptor, unix.TUNSETIFF, request))
	return os.NewFile(uintptr(descriptor), *device)
}

// quic-go tells what fits only in the error for a datagram that does not.
func followPathMTU(connection *quic.Conn) {
	const streamAndContext = 2
	control := must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0))
	request := must(unix.NewIfreq(*device))
	tooLong := make([]byte, 1<<12)
	for range time.Tick(50 * time.Millisecond) {
		refusal, isRefused := errors.AsType[*quic.DatagramTooLargeError](connection.SendDatagram(tooLong))
		if !isRefused {
			return
		}
		if fitting := uint32(min(*mtu, int(refusal.MaxDatagramPayloadSize)-streamAndContext)); fitting != request.Uint32() {
			request.SetUint32(fitting)
			check(unix.IoctlIfreq(control, unix.SIOCSIFMTU, request))
		}
	}
}
