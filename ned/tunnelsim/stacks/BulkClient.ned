package tunnelsim.stacks;

//
// A ~BulkSender as an application. Set `security.typename = "Tls"` to protect it.
//
module BulkClient extends Stack
{
    parameters:
        string startAfter = default(""); // connect when this module is ready
        @display("i=block/source");
        payload.typename = "BulkSender";
        payload.startAfter = default(this.startAfter);
}
