from starlette.convertors import IntegerConvertor, register_url_convertor


class _StorableNumber(IntegerConvertor):
    regex = "[0-9]{1,15}"


# For routes: starlette's own `int` admits numbers that overflow the store's.
register_url_convertor("number", _StorableNumber())
