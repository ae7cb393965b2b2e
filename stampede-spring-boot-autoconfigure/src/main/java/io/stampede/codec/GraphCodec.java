package io.stampede.codec;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The default codec: a {@link Frame} around the value's graph. */
final class GraphCodec implements Codec {

    private final DeclaredType declared;
    private final TrustedClasses trusted;
    private final Predicate<Object> isBean;
    private final Frame frame;
    private final ClassTable declaredOnly;

    GraphCodec(DeclaredType declared, TrustedClasses trusted, Predicate<Object> isBean, int maxValueBytes) {
        this.declared = declared;
        this.trusted = trusted;
        this.isBean = isBean;
        this.frame = new Frame(declared.variant("graph"), maxValueBytes);
        this.declaredOnly = tableForReading();
    }

    @Override
    public String variant() {
        return frame.variant();
    }

    @Override
    public Encoded encode(@Nullable Object value) throws CodecException {
        return UnsupportedValueException.checked("The value cannot be stored", () -> {
            ClassTable classes = new ClassTable(declared.reachable(), trusted::requireTrustable);
            byte[] graph = GraphWriter.bytesOf(value, classes, isBean);
            byte[] bytes = frame.wrap(classes.added(), graph);
            if (frame.fits(bytes)) {
                // Read the bytes back now. If they cannot be read, storing them would make every later call a miss.
                DecodeLimits limits = DecodeLimits.forBytes(bytes.length);
                declared.require(GraphReader.verifyRoundTrip(bytes, bytes.length - graph.length, classes, limits));
                trusted.learn(classes.added());
            }
            return new Encoded(bytes, Shapes.ofAll(classes.added()));
        });
    }

    @Override
    public @Nullable Object decode(byte[] bytes) throws CodecException {
        return UnsupportedValueException.<@Nullable Object>checked("The stored value cannot be read", () -> {
            Frame.Opened opened = frame.open(bytes, trusted::resolve);
            ClassTable classes = opened.classes().isEmpty() ? declaredOnly : tableForReading();
            opened.classes().forEach(classes::indexOf);
            return declared.require(
                    GraphReader.valueOf(bytes, opened.offset(), classes, DecodeLimits.forBytes(bytes.length)));
        });
    }

    /** The frame has resolved the classes that are added to this table, so they need no further check. */
    private ClassTable tableForReading() {
        return new ClassTable(declared.reachable(), type -> {});
    }
}
