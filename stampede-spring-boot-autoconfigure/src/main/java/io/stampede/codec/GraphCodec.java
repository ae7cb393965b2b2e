package io.stampede.codec;

import org.jspecify.annotations.Nullable;

/** The default codec: a {@link Frame} around the value's graph. */
final class GraphCodec implements Codec {

    private final DeclaredType declared;
    private final AllowList allowList;
    private final Frame frame;
    private final ClassTable declaredOnly;

    GraphCodec(DeclaredType declared, AllowList allowList, int maxValueBytes) {
        this.declared = declared;
        this.allowList = allowList;
        this.frame = new Frame(declared.variant("graph"), maxValueBytes);
        this.declaredOnly = newTable();
    }

    @Override
    public String variant() {
        return frame.variant();
    }

    @Override
    public Encoded encode(@Nullable Object value) throws CodecException {
        return UnsupportedValueException.checked("The value cannot be stored", () -> {
            ClassTable classes = newTable();
            byte[] graph = GraphWriter.bytesOf(value, classes);
            byte[] bytes = frame.wrap(classes.added(), graph);
            if (frame.fits(bytes)) {
                // Read the bytes back now. If they cannot be read, storing them would make every later call a miss.
                DecodeLimits limits = DecodeLimits.forBytes(bytes.length);
                declared.require(GraphReader.verifyRoundTrip(bytes, bytes.length - graph.length, classes, limits));
            }
            return new Encoded(bytes, Shapes.ofAll(classes.added()));
        });
    }

    @Override
    public @Nullable Object decode(byte[] bytes) throws CodecException {
        return UnsupportedValueException.<@Nullable Object>checked("The stored value cannot be read", () -> {
            Frame.Opened opened = frame.open(bytes, allowList::resolve);
            ClassTable classes = opened.classes().isEmpty() ? declaredOnly : newTable();
            opened.classes().forEach(classes::indexOf);
            return declared.require(
                    GraphReader.valueOf(bytes, opened.offset(), classes, DecodeLimits.forBytes(bytes.length)));
        });
    }

    private ClassTable newTable() {
        return new ClassTable(declared.reachable(), allowList::require);
    }
}
