package io.stampede.codec;

/** How the instances of one kind of class are written and read. */
interface TypeCodec {

    /** When an instance gets the number by which later mentions refer to it. */
    enum Identity {
        /** Never: it is immutable and small, so each mention writes it again. */
        NONE,
        /** Before its parts, which may refer to it. The form calls {@code opened} on writer and reader. */
        OPENED,
        /** After its parts, as it is built from them. */
        BUILT
    }

    Identity identity();

    void write(GraphWriter out, Object value);

    Object read(GraphReader in);
}
