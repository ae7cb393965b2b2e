package io.stampede.objects.codec;

/** How the instances of one kind of class are written and read. */
abstract class TypeCodec {

    /** When an instance gets the number by which its later occurrences in the same value refer to it. */
    enum Numbering {
        /** Never. The instance is immutable and small, so it is written again wherever it occurs. */
        NONE,
        /**
         * Before its parts, which may refer back to it. The codec calls {@code opened} on the writer and the reader.
         */
        OPENED,
        /** After its parts, because it can only be created from them, as a record is. */
        BUILT
    }

    final Numbering numbering;

    TypeCodec(Numbering numbering) {
        this.numbering = numbering;
    }

    abstract void write(GraphWriter out, Object value);

    abstract Object read(GraphReader in);
}
