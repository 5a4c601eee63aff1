package tunnelsim.stacks;

//
// A ~BulkReceiver as an application. Set `security.typename = "Tls"` to protect it.
//
module BulkServer extends Stack
{
    parameters:
        @display("i=block/sink");
        payload.typename = "BulkReceiver";
}
