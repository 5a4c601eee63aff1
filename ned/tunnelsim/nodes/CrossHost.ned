package tunnelsim.nodes;

import tunnelsim.stacks.BulkClient;
import tunnelsim.stacks.BulkServer;
import tunnelsim.stacks.MessageClient;
import tunnelsim.stacks.MessageServer;

//
// One end of the cross traffic on a ~TunnelPath. Its applications have names of their own, so that a pattern for
// `app[*]` leaves them alone.
//
module CrossHost extends Host
{
    parameters:
        string peerAddress;
        int transfers; // that it sends over TCP, without end
        double datagramRate @unit(bps); // of the full frames that it sends over UDP, at random times
        string startAfter;
        numApps = 0;
        *.remoteAddress = default(this.peerAddress);
        *.startAfter = default(this.startAfter);
        *.payload.isCrossTraffic = true;
        datagram*.carrier.typename = "UdpCarrier";
        @display("i=device/pc2;is=s");
    submodules:
        transfer[transfers]: BulkClient {
            payload.startTime = default(uniform(0s, 100ms));
            @display("p=1420,76,column,100");
        }
        transferSink: BulkServer {
            @display("p=375,76");
        }
        datagrams: MessageClient if datagramRate > 0bps {
            payload.size = parent.ipVersion == 6 ? 1452B : 1472B;
            payload.interval = exponential(12112bps / parent.datagramRate * 1s);
            @display("p=525,76");
        }
        datagramSink: MessageServer {
            @display("p=675,76");
        }
    connections:
        for i=0..transfers-1 {
            transfer[i].socketOut --> at.in++;
            transfer[i].socketIn <-- at.out++;
        }
        transferSink.socketOut --> at.in++;
        transferSink.socketIn <-- at.out++;
        datagrams.socketOut --> at.in++ if datagramRate > 0bps;
        datagrams.socketIn <-- at.out++ if datagramRate > 0bps;
        datagramSink.socketOut --> at.in++;
        datagramSink.socketIn <-- at.out++;
}
