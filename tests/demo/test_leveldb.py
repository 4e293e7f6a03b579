import struct

import cramjam

from contrail.demo.leveldb import LevelDb, log, varint


def test_varint():
    assert [varint(number).hex() for number in (0, 127, 128, 300)] == ["00", "7f", "8001", "ac02"]


def test_a_long_record_is_split_at_each_block():
    data = log([bytes(70_000)])

    headers = [struct.unpack_from("<HB", data, start + 4) for start in range(0, len(data), 32768)]
    assert headers == [(32761, 2), (32761, 3), (70_000 - 2 * 32761, 4)]


def test_a_block_with_no_room_for_a_header_is_padded():
    data = log([b"a" * (32768 - 7 - 3), b"b"])

    assert data[32765:32768] == bytes(3)
    assert data[32768 + 4 :] == b"\1\0\1b"


def test_a_flush_moves_the_log_into_a_snappy_table():
    database = LevelDb()
    database.write({b"key": b"repeated " * 20})
    database.flush()

    files = database.files()
    data_block = files["000005.ldb"][: files["000005.ldb"][-48] - 5]  # It ends where the footer's first handle begins.

    assert files["000006.log"] == b""
    assert b"repeated " * 20 not in data_block
    assert b"repeated " * 20 in bytes(cramjam.snappy.decompress_raw(data_block))
