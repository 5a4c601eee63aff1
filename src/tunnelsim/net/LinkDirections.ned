package tunnelsim.net;

//
// The base of a ~Link. NED lets a submodule have a channel's name only if it is inherited.
//
module LinkDirections
{
    submodules:
        forward: LinkDirection {
            @display("p=100,50");
        }
        reverse: LinkDirection {
            @display("p=100,130");
        }
}
