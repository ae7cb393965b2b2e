package io.stampede.monitor.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stampede.core.store.Peers;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * Turns a {@link Tree} into compressed bytes and back, as docs/contributing/redis-format.md describes. It uses no JSON
 * library, because Spring Boot 3.5 and 4 have different ones.
 */
public final class TreeCodec {

    private static final int MOST_PLAIN_BYTES = 1 << 20;
    private static final int DEEPEST = 16;

    private TreeCodec() {}

    /** The bytes, or nothing if there would be too many. */
    public static Optional<byte[]> encode(Tree tree) {
        ByteArrayOutputStream plain = new ByteArrayOutputStream();
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream deflater = new DeflaterOutputStream(packed)) {
            write(tree.fields(), new DataOutputStream(plain));
            plain.writeTo(deflater);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return plain.size() > MOST_PLAIN_BYTES || packed.size() > Peers.MOST_BYTES
                ? Optional.empty()
                : Optional.of(packed.toByteArray());
    }

    /** The tree, or nothing if the bytes are damaged or too many. */
    public static Optional<Tree> decode(byte[] bytes) {
        try (InputStream inflater = new InflaterInputStream(new ByteArrayInputStream(bytes))) {
            byte[] plain = inflater.readNBytes(MOST_PLAIN_BYTES);
            return Optional.of(Tree.from(read(new DataInputStream(new ByteArrayInputStream(plain)), DEEPEST)));
        } catch (IOException damaged) {
            return Optional.empty();
        }
    }

    private static void write(Object value, DataOutputStream out) throws IOException {
        if (value instanceof Map<?, ?> map) {
            out.writeByte('M');
            out.writeInt(map.size());
            for (Map.Entry<?, ?> field : map.entrySet()) {
                write(field.getKey(), out);
                write(field.getValue(), out);
            }
        } else if (value instanceof List<?> list) {
            out.writeByte('A');
            out.writeInt(list.size());
            for (Object item : list) {
                write(item, out);
            }
        } else if (value instanceof Long number) {
            out.writeByte('L');
            out.writeLong(number);
        } else if (value instanceof Double number) {
            out.writeByte('D');
            out.writeDouble(number);
        } else if (value instanceof Boolean flag) {
            out.writeByte(flag ? 'T' : 'F');
        } else {
            byte[] text = value.toString().getBytes(UTF_8);
            out.writeByte('S');
            out.writeInt(text.length);
            out.write(text);
        }
    }

    private static Object read(DataInputStream in, int depth) throws IOException {
        if (depth == 0) {
            throw new IOException("Too deeply nested");
        }
        return switch (in.readByte()) {
            case 'M' -> {
                Map<Object, Object> map = new LinkedHashMap<>();
                for (int left = size(in); left > 0; left--) {
                    map.put(read(in, depth - 1), read(in, depth - 1));
                }
                yield map;
            }
            case 'A' -> {
                List<Object> list = new ArrayList<>();
                for (int left = size(in); left > 0; left--) {
                    list.add(read(in, depth - 1));
                }
                yield list;
            }
            case 'L' -> in.readLong();
            case 'D' -> in.readDouble();
            case 'T' -> true;
            case 'F' -> false;
            case 'S' -> new String(in.readNBytes(size(in)), UTF_8);
            default -> throw new IOException("An unknown tag");
        };
    }

    private static int size(DataInputStream in) throws IOException {
        int size = in.readInt();
        if (size < 0 || size > in.available()) {
            throw new IOException("A size beyond the end");
        }
        return size;
    }
}
