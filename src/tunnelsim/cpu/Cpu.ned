package tunnelsim.cpu;

import inet.common.SimpleModule;

//
// A host's cores and what work costs on them. The values come from a profile in ini/cpu/.
//
// Each application and each tunnel is a process with one thread. It does one thing at a time, so while it is busy
// its TUN queue fills, its TCP window closes and its UDP buffer overflows. The kernel is one more thread. It takes
// packets from the links' common backlog, ahead of the processes, and does IPsec and SCTP's cryptography. A packet that is sent, or that
// comes from a TUN device or the loopback interface, is paid for by the thread that caused it.
//
// <b>Deviations.</b> A packet is paid for just after it is sent, not before. Encrypting and decrypting cost the
// same. There are no caches, frequency changes or segmentation offload: a fitted profile has them in its costs.
// A thread that wakes takes no core from another before the next interrupt, where Linux's sometimes does.
// INET's own applications and the ~Pinger cost only their packets.
//
simple Cpu extends SimpleModule
{
    parameters:
        @class(Cpu);
        string ipv4Module = default("^.ipv4.ip");
        int cores;
        bool balancing = default(true); // false keeps all threads on one core, as a scheduler does that runs a thread where it was woken
        double timeSlice @unit(s) = default(3ms); // how long a thread keeps a core for which another waits
        int backlog = default(1000); // packets from the links that may wait for the kernel; more are dropped

        double packetCost @unit(s); // IP and the transport protocol, for each packet sent or received on any interface
        double systemCallCost @unit(s); // each read, write and select
        double copyCost @unit(s); // each byte that a system call copies
        double wakeUpCost @unit(s); // each time that a process has slept
        double linkCost @unit(s) = default(0s); // each system call that hands packets to a link, and each interrupt, which a packet from a link causes if the kernel's thread is idle
        object algorithms; // [{name: "aes-128-gcm", perCall: 0.3us, perByte: 0.4ns}, {name: "rsa-2048-sign", perCall: 600us}, ...]
        double algorithmFactor = default(1); // multiplies those

        string startAfter = default(""); // utilization counts from when this module is ready; empty is the first connect or ping of any application
        string stopAfter = default(""); // and until this one is; empty, or if it never is, until their last read
        displayStringTextFormat = default("{cores} cores");
        @display("i=device/cpu");
        @signal[busyCores](type=long);
        @signal[utilization](type=double);
        @signal[kernelUtilization](type=double);
        @signal[backlogDrop](type=bool);
        @statistic[busyCores](title="cores in use"; record=max,vector?; interpolationmode=sample-hold);
        @statistic[utilization](title="share of all cores' time that was used"; record=last);
        @statistic[kernelUtilization](title="share of all cores' time that the kernel's thread used"; record=last);
        @statistic[backlogDrops](title="packets dropped by the full backlog"; source=backlogDrop; record=count);
}
