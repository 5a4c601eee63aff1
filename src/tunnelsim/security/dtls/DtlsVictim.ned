package tunnelsim.security.dtls;

import inet.common.SimpleModule;

//
// Counts what arrives at a host that never asked for it, before IP hands it on as usual.
//
simple DtlsVictim extends SimpleModule
{
    parameters:
        @class(DtlsVictim);
        string ipv4Module;
        @display("i=block/sink");
        @signal[received](type=long);
        @signal[payloadReceived](type=long);
        @statistic[receivedBytes](title="IP packets"; source=received; unit=B; record=count,sum);
        @statistic[payloadBytes](title="application data in their DTLS records"; source=payloadReceived; unit=B; record=sum);
}
