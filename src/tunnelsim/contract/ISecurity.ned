package tunnelsim.contract;

//
// The middle of a ~Stack: turns the connections of the module below into protected
// ones. Its C++ class implements ITransport.
//
moduleinterface ISecurity
{
    gates:
        inout upper;
        inout lower;
}
